/* System calls that leave errno alone and pass no other library's hook. */
#ifndef ENVPROP_SYSCALL_H
#define ENVPROP_SYSCALL_H

#include <sys/syscall.h>

/* The result, or minus the error number. The library and the tools each define it. */
long system_call(long number, const long arguments[6]);

#define SYSTEM_CALL(number, ...) system_call(number, (const long[6]){__VA_ARGS__})

#endif
