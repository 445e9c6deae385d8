#include "base/items.h"

enum {
    CHECKSUM_SIZE = 4
};

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/* 1 + the byte's place in the alphabet, or 0. A sum, since branches would be mispredicted. */
static uint32_t digit_value(uint32_t byte)
{
    return (byte - 'A' < 26) * (byte - 'A' + 1) + (byte - 'a' < 26) * (byte - 'a' + 27) +
           (byte - '0' < 10) * (byte - '0' + 53) + (byte == '-') * 63U + (byte == '_') * 64U;
}

/* Appends the items of the segment at *spelled to the arena. */
static bool decode_segment(struct arena *arena, const char **spelled)
{
    size_t start = arena->used, used = start;
    const char *at = *spelled;
    for (uint32_t value, bits = 0, held = 0;
         (value = digit_value((unsigned char)*at)) && used < arena->size; at++) {
        bits = bits << 6 | (value - 1);
        if ((held += 6) >= 8)
            arena->base[used++] = (char)(bits >> (held -= 8));
    }
    arena->full |= used == arena->size;
    *spelled = at;
    arena->used = used;
    if (arena->full || used - start < CHECKSUM_SIZE)
        return false;

    arena->used -= CHECKSUM_SIZE;
    struct span bytes = {arena->base + start, arena->used - start};
    uint32_t checksum = 0;
    for (unsigned i = 0; i < CHECKSUM_SIZE; i++)
        checksum |= (uint32_t)(unsigned char)bytes.at[bytes.size + i] << (8 * i);
    return checksum == span_hash(bytes) && (!bytes.size || !bytes.at[bytes.size - 1]);
}

enum decoded items_decode(struct arena *arena, const char *spelled, struct items *items)
{
    const char *rest = text_after(spelled, ITEMS_VERSION);
    if (!rest || *rest != '.') {
        uint32_t version;
        bool numbered = text_take_number(&spelled, &version) && *spelled == '.';
        return numbered && version > 1 ? DECODED_NEWER : DECODED_DAMAGED;
    }

    *items = (struct items){.bytes.at = arena->base + arena->used};
    while (*rest) {
        items->newest = arena->base + arena->used;
        if (*rest++ != '.' || !decode_segment(arena, &rest))
            return DECODED_DAMAGED;
    }
    items->bytes.size = (size_t)(arena->base + arena->used - items->bytes.at);

    for (size_t i = 0; i < items->bytes.size; i++) {
        if (items->bytes.at[i])
            continue;
        if (i == 0 || !items->bytes.at[i - 1])
            return DECODED_DAMAGED; /* an item with no kind */
        items->count++;
    }
    return DECODED_WHOLE;
}

bool items_next(struct span *bytes, char *kind, const char **text)
{
    if (!bytes->size)
        return false;
    size_t size = span_of(bytes->at).size + 1;
    *kind = bytes->at[0];
    *text = bytes->at + 1;
    *bytes = (struct span){bytes->at + size, bytes->size - size};
    return true;
}

void items_put(struct arena *arena, char kind, const char *text)
{
    arena_put_byte(arena, kind);
    arena_put_text(arena, text);
    arena_put_byte(arena, '\0');
}

void items_put_segment(struct arena *arena, struct span bytes)
{
    uint32_t checksum = span_hash(bytes), bits = 0;
    unsigned held = 0;
    arena_put_byte(arena, '.');
    for (size_t i = 0; i < bytes.size + CHECKSUM_SIZE; i++) {
        uint32_t byte =
            i < bytes.size ? (unsigned char)bytes.at[i] : checksum >> (8 * (i - bytes.size)) & 0xff;
        bits = bits << 8 | byte;
        for (held += 8; held >= 6; held -= 6)
            arena_put_byte(arena, alphabet[bits >> (held - 6) & 63]);
    }
    if (held)
        arena_put_byte(arena, alphabet[bits << (6 - held) & 63]);
}

const char *items_spell(struct arena *arena, size_t start, const char *before)
{
    struct span bytes = {arena->base + start, arena->used - start};
    start = arena->used;
    arena_put_text(arena, before);
    items_put_segment(arena, bytes);
    return arena_end_text(arena, start);
}
