#include "common/unicode.h"

#include "common/memory.h"

/* 0 if text does not begin with a valid UTF-8 character beyond ASCII. */
static size_t character_size(const unsigned char *text)
{
    size_t size = text[0] < 0xc2   ? 0
                  : text[0] < 0xe0 ? 2
                  : text[0] < 0xf0 ? 3
                  : text[0] < 0xf5 ? 4
                                   : 0;
    uint32_t code = text[0] & (0xffU >> (size + 1));
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    uint32_t least = size == 4 ? 0x10000 : size == 3 ? 0x800 : 0x80;
    return code >= least && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? size : 0;
}

bool is_utf8(const char *text)
{
    const unsigned char *at = (const unsigned char *)text;
    while (*at && (*at < 0x80 || character_size(at)))
        at += *at < 0x80 ? 1 : character_size(at);
    return !*at;
}

void put_json_string(FILE *out, const char *text)
{
    fputc('"', out);
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t size = character_size(at);
        if (size == 2 && at[0] == 0xc2 && at[1] < 0xa0) /* a terminal might act on it */
            fprintf(out, "\\u%04x", at[1]);
        else if (size)
            fwrite(at, 1, size, out);
        else
            fprintf(out,
                    *at < ' ' || *at > '~'        ? "\\u%04x"
                    : text_has("\"\\", (char)*at) ? "\\%c"
                                                  : "%c",
                    *at);
        at += size ? size : 1;
    }
    fputc('"', out);
}

const char *json_string(const char *text)
{
    struct writer writer;
    put_json_string(writer_open(&writer), text);
    return writer_close(&writer);
}
