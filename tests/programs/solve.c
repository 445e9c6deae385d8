/*
 * An MPI and OpenMP program that needs a library and a licence, as users' programs do.
 * "deep" needs a stack of 20 MiB, "wait N" sleeps, and "run COMMAND" has rank 0 call system.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int omp_get_max_threads(void);
int solver_version(void);

__attribute__((noinline)) static void go_deep(void)
{
    volatile char bytes[20 << 20];
    for (long i = sizeof bytes - 1; i > 0; i -= 4096)
        bytes[i] = 1;
}

int main(int argc, char **argv)
{
    int rank, size;
    const char *mode = argc > 1 ? argv[1] : "";
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (!getenv("SOLVER_LICENSE_FILE"))
        MPI_Abort(MPI_COMM_WORLD, 17);
    if (!strcmp(mode, "deep"))
        go_deep();
    printf("rank %d of %d: solver %d, %d threads\n", rank, size, solver_version(),
           omp_get_max_threads());
    fflush(stdout);
    if (!strcmp(mode, "wait"))
        sleep((unsigned)strtol(argv[2], NULL, 10));
    if (!strcmp(mode, "run") && !rank && system(argv[2]))
        MPI_Abort(MPI_COMM_WORLD, 18);
    return MPI_Finalize();
}
