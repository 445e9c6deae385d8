/* A timer for ./race, which asks for set and unset variables in a loop. */
#include <stdint.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "timer.h"

int main(void)
{
    static const char *const names[] = {"HOME", "VARIABLE_75", "OMPI_MCA_btl_tcp_if_include", "TZ"};
    for (char request; read(TIMER_LINE, &request, 1) == 1;) {
        struct timespec start, end;
        clock_gettime(CLOCK_MONOTONIC, &start);
        for (unsigned i = 0; i < 200000; i++) {
            const char *volatile value = getenv(names[i % 4]);
            (void)value;
        }
        clock_gettime(CLOCK_MONOTONIC, &end);
        int64_t time =
            (end.tv_sec - start.tv_sec) * INT64_C(1000000000) + end.tv_nsec - start.tv_nsec;
        if (write(TIMER_LINE, &time, sizeof time) < 0)
            break;
    }
    return 0;
}
