"""by_library.py LIBRARY HOST WORD...: starts a command on a test host as rank 5, without the ssh program."""
import asyncio
import importlib
import sys

library, host, command = importlib.import_module(sys.argv[1]), sys.argv[2], " ".join(["MY_RANK=5"] + sys.argv[3:])


async def by_asyncssh():
    async with library.connect(host, known_hosts=None) as connection:
        done = await connection.run(command, check=True)
        return done.stdout + done.stderr


def by_paramiko():
    with library.SSHClient() as client:
        client.set_missing_host_key_policy(library.AutoAddPolicy())
        client.connect(host)
        _, output, errors = client.exec_command(command)
        return (output.read() + errors.read()).decode()


print(asyncio.run(by_asyncssh()) if sys.argv[1] == "asyncssh" else by_paramiko(), end="")
