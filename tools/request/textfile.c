#include "request/textfile.h"

#include <errno.h>

#include <string.h>

#include "common/io.h"
#include "common/memory.h"

static uint32_t take_unit(const unsigned char **at, bool is_big_endian)
{
    *at += 2;
    return (uint32_t)(is_big_endian ? (*at)[-2] << 8 | (*at)[-1] : (*at)[-1] << 8 | (*at)[-2]);
}

/* `at` is NULL if it is not valid. iconv would need the modules of the C library that was linked
 * in. */
static struct span from_utf16(struct span bytes)
{
    const unsigned char *at = (const unsigned char *)bytes.at + 2, *end = at + bytes.size - 2;
    char *text = allocate(2 * bytes.size), *to = text;
    bool is_big_endian = *bytes.at == '\xfe';
    while (end - at >= 2) {
        uint32_t code = take_unit(&at, is_big_endian);
        if (code >> 11 == 0xd800 >> 11) {
            uint32_t low = end - at >= 2 ? take_unit(&at, is_big_endian) : 0;
            if (code >= 0xdc00 || low >> 10 != 0xdc00 >> 10)
                return (struct span){0};
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        }
        unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        *to++ = (char)((more ? 0xff80U >> more : 0) | code >> 6 * more);
        while (more--)
            *to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
    }
    return at == end ? (struct span){text, (size_t)(to - text)} : (struct span){0};
}

static const char *with_plain_line_ends(const char *text)
{
    char *plain = allocate(strlen(text) + 2), *to = plain;
    while (*text) { /* carriage returns before a line feed are part of that line's end */
        size_t returns = *text == '\r' ? strspn(text, "\r") : 0;
        if (!returns)
            *to++ = *text++;
        else if (text[returns] != '\n')
            to = (char *)memset(to, '\n', returns) + returns;
        text += returns;
    }
    if (to > plain && to[-1] != '\n')
        *to = '\n';
    return plain;
}

_Noreturn static void refuse_encoding(const struct origin *origin, const char *name)
{
    fail("%s: %s is not a text file; save it as UTF-8", origin->where, name);
}

struct text_file any_file_read(const struct origin *origin, const char *name)
{
    const char *path = path_from(origin, name);
    struct span bytes = read_file(path, MAX_TEXT_FILE_SIZE);
    if (!bytes.at && errno == EFBIG)
        fail("%s: %s is larger than %zu MiB", origin->where, name, MAX_TEXT_FILE_SIZE >> 20);
    if (!bytes.at)
        fail("%s: %s: %s", origin->where, name, strerror(errno));
    if (text_after(bytes.at, "\xff\xfe") || text_after(bytes.at, "\xfe\xff"))
        bytes = from_utf16(bytes);
    if (!bytes.at)
        refuse_encoding(origin, name);

    const char *after_mark = text_after(bytes.at, "\xef\xbb\xbf");
    return (struct text_file){
        .name = origin->folder ? path : name,
        .folder = folder_of(path),
        .text = with_plain_line_ends(after_mark ? after_mark : bytes.at),
        .bytes = strlen(bytes.at) == bytes.size ? (struct span){0} : bytes,
    };
}

struct text_file text_file_read(const struct origin *origin, const char *name)
{
    struct text_file file = any_file_read(origin, name);
    if (file.bytes.at)
        refuse_encoding(origin, name);
    return file;
}

struct origin text_file_origin(const struct text_file *file, unsigned line)
{
    return (struct origin){format("%s:%u", file->name, line), file->folder};
}

struct origin lines_origin(struct lines *lines, const char *at)
{
    for (; lines->at < at; lines->at++)
        lines->passed += *lines->at == '\n';
    return text_file_origin(lines->file, lines->passed + 1);
}
