// clearing HOST WORD...: starts a command there by ssh, with a new environment, as rank 5.
package main

import (
	"os"
	"os/exec"
)

func main() {
	command := exec.Command("/usr/bin/ssh", append([]string{os.Args[1], "MY_RANK=5"}, os.Args[2:]...)...)
	command.Env = []string{}
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	if command.Run() != nil {
		os.Exit(1)
	}
}
