/* Prints what a program that looks for newer functions finds, and what dlerror holds at its start.
 */
#include <dlfcn.h>
#include <stdio.h>

extern void pidfd_spawn(void) __attribute__((weak));
extern void pidfd_spawnp(void) __attribute__((weak));
extern void execveat(void) __attribute__((weak));

int main(void)
{
    printf("%d %d %d %d", dlerror() != NULL, pidfd_spawn != NULL, pidfd_spawnp != NULL,
           execveat != NULL);
    printf(" %d %d\n", dlsym(RTLD_DEFAULT, "pidfd_spawn") != NULL,
           dlsym(RTLD_DEFAULT, "execveat") != NULL);
    return 0;
}
