/* Prints "RANK/SIZE SUM_OF_RANKS $FOO MARK". With an argument, it first spawns two of
 * itself. With $COMMAND, it first runs that. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

extern const char mark[] __attribute__((weak));

int main(int argc, char *argv[])
{
    int rank, size, sum;
    MPI_Comm relatives;
    MPI_Init(&argc, &argv);
    MPI_Comm_get_parent(&relatives);
    if (getenv("COMMAND") && system(getenv("COMMAND")))
        return 1;
    if (argc > 1)
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &relatives,
                       MPI_ERRCODES_IGNORE);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    const char *value = getenv("FOO");
    printf("%d/%d %d %s %s\n", rank, size, sum, value ? value : "-", mark ? mark : "-");
    fflush(stdout);
    if (relatives != MPI_COMM_NULL)
        MPI_Barrier(relatives);
    /* UCX over TCP can hang or crash if a rank closes while another's last message is under way. */
    MPI_Barrier(MPI_COMM_WORLD);
    usleep(200000);
    MPI_Finalize();
    return 0;
}
