#include "base/items.h"

enum {
    CHECKSUM_SIZE = 4
};

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/* For each byte, 1 + its place in the alphabet, or 0. */
struct digits {
    uint8_t values[256];
};

/* Appends the items of the segment at *spelled to the arena. */
static bool decode_segment(struct arena *arena, const struct digits *digits, const char **spelled)
{
    size_t start = arena->used, used = start;
    const unsigned char *at = (const unsigned char *)*spelled;
    char *base = arena->base;
    /* Every program's start waits for this, so whole groups of four digits go at once. */
    const uint8_t *value = digits->values;
    for (; value[at[0]] && value[at[1]] && value[at[2]] && value[at[3]] && arena->size - used > 3;
         at += 4) {
        uint32_t bits = (value[at[0]] - 1U) << 18 | (value[at[1]] - 1U) << 12 |
                        (value[at[2]] - 1U) << 6 | (value[at[3]] - 1U);
        base[used++] = (char)(bits >> 16);
        base[used++] = (char)(bits >> 8);
        base[used++] = (char)bits;
    }
    for (uint32_t bits = 0, held = 0; value[*at] && used < arena->size; at++) {
        bits = bits << 6 | (value[*at] - 1U);
        held += 6;
        if (held >= 8) {
            held -= 8;
            base[used++] = (char)(bits >> held);
        }
    }
    arena->full |= used == arena->size;
    *spelled = (const char *)at;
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

    struct digits digits = {{0}};
    for (uint8_t i = 0; alphabet[i]; i++)
        digits.values[(unsigned char)alphabet[i]] = (uint8_t)(i + 1);
    *items = (struct items){.bytes.at = arena->base + arena->used};
    while (*rest) {
        items->newest = arena->base + arena->used;
        if (*rest++ != '.' || !decode_segment(arena, &digits, &rest))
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
