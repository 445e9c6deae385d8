/* A preload that adds the name of each program that loads it to the file ITS_OWN_PATH.log. */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

const char mark[] = "marked";

__attribute__((constructor)) static void note_program(void)
{
    Dl_info library;
    char log[4096], name[16] = "";
    dladdr(mark, &library);
    snprintf(log, sizeof log, "%s.log", library.dli_fname);
    prctl(PR_GET_NAME, name);
    int fd = open(log, O_WRONLY | O_CREAT | O_APPEND, 0666);
    dprintf(fd, "%s\n", name);
    close(fd);
}
