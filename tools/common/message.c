#include "common/message.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

const char *message_source = "envprop";

static bool is_control(const unsigned char *at)
{
    bool is_utf8_control = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
    return *at < ' ' || *at == 0x7f || is_utf8_control;
}

const char *printable(const char *text)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '\n')
            fputs("\\n", out);
        else if (*at == 0xc2 && is_control(at))
            fprintf(out, "\\u%04x", *++at);
        else
            fprintf(out, is_control(at) ? "\\x%02x" : "%c", *at);
    }
    return writer_close(&writer);
}

/* One write, so that the lines of many ranks do not mix. Needs no heap, which may be the trouble.
 */
__attribute__((format(printf, 1, 0))) static void write_line(const char *form, va_list rest)
{
    char line[2048];
    vsnprintf(line, sizeof line, form, rest);
    bool is_plain = true;
    for (const char *at = line; *at; at++)
        is_plain &= !is_control((const unsigned char *)at);
    fprintf(stderr, "%s: %s\n", message_source, is_plain ? line : printable(line));
}

void notice(const char *form, ...)
{
    va_list rest;
    va_start(rest, form);
    write_line(form, rest);
    va_end(rest);
}

void fail(const char *form, ...)
{
    va_list rest;
    va_start(rest, form);
    write_line(form, rest);
    va_end(rest);
    exit(STATUS_FAILED);
}

void fail_to_start(const char *program, int error)
{
    if (error == E2BIG)
        fail("%s: the environment and the plan are too large for the kernel", program);
    notice("%s: %s", program, strerror(error));
    exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_NOT_RUNNABLE);
}
