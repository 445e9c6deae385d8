#include "common/template.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/glob.h"
#include "base/names.h"
#include "common/memory.h"

#define RANK_PLACEHOLDERS                                                                          \
    "rank", "size", "local_rank", "local_size", "rank_env", "size_env", "launch", "root_host",     \
        "root_port"
static const char *const placeholders[] = {RANK_PLACEHOLDERS, "host", "pid", "job",
                                           "env.NAME",        NULL};

struct reader {
    const char *at;
    placeholder_lookup *lookup;
    void *context;
    unsigned depth;
    struct filled result;
};

/* While only checking, and after a fault, text is NULL: unknown. */
struct value {
    const char *text;
    const char *place;
    bool is_never_number;
};

static struct value read_sum(struct reader *reader);

bool placeholder_is_about_rank(const char *name)
{
    return IS_ANY(span_of(name), RANK_PLACEHOLDERS);
}

static struct value fault_at(struct reader *reader, const char *place, const char *fault)
{
    if (!reader->result.fault) {
        reader->result.fault = fault;
        reader->result.place = place;
    }
    return (struct value){.place = place};
}

/* Takes the next byte that is no blank, if it is one of these. Returns it, or 0. */
static char take(struct reader *reader, const char *wanted)
{
    reader->at += strspn(reader->at, " \t");
    if (reader->result.fault || !text_has(wanted, *reader->at))
        return '\0';
    return *reader->at++;
}

static void expect(struct reader *reader, const char *wanted)
{
    if (!take(reader, wanted))
        fault_at(reader, reader->at, format("expected '%s'", wanted));
}

static bool as_number(struct reader *reader, struct value value, long long *number)
{
    char *end = NULL;
    errno = 0;
    if (value.text)
        *number = strtoll(value.text, &end, 10);
    if (value.is_never_number || (value.text && (errno || end == value.text || *end)))
        fault_at(reader, value.place, errno ? "this number is too large" : "this is not a number");
    return value.text && !reader->result.fault;
}

/* Division rounds down, so that (rank - 1) % size is the last rank for rank 0. */
static const char *calculate(char operation, long long left, long long right, long long *result)
{
    if (operation == '+')
        return __builtin_add_overflow(left, right, result) ? "overflow" : NULL;
    if (operation == '-')
        return __builtin_sub_overflow(left, right, result) ? "overflow" : NULL;
    if (operation == '*')
        return __builtin_mul_overflow(left, right, result) ? "overflow" : NULL;
    if (right == 0)
        return "division by zero";
    if (right == -1)
        return calculate('*', left, operation == '/' ? -1 : 0, result);
    bool rounds = left % right != 0 && (left < 0) != (right < 0);
    *result = operation == '/' ? left / right - rounds : left % right + (rounds ? right : 0);
    return NULL;
}

static struct value combine(struct reader *reader, char operation, struct value left,
                            struct value right)
{
    long long first = 0, second = 0, result = 0;
    bool is_known = as_number(reader, left, &first);
    if (!as_number(reader, right, &second) || !is_known || !reader->lookup)
        return (struct value){.place = left.place};
    const char *fault = calculate(operation, first, second, &result);
    return fault ? fault_at(reader, left.place, fault)
                 : (struct value){format("%lld", result), left.place, false};
}

/* After the "[" of an index. */
static struct value pick(struct reader *reader, struct value list, const char *separators)
{
    struct words entries = words_split(list.text, separators);
    long long index = 0;
    bool is_known = as_number(reader, read_sum(reader), &index);
    expect(reader, "]");
    reader->result.lacks_value |= list.text && !entries.count && !reader->result.fault;
    if (list.text && !entries.count)
        return fault_at(reader, list.place, "this list is empty");
    if (!is_known || !list.text)
        return (struct value){.place = list.place};
    calculate('%', index, (long long)entries.count, &index);
    return (struct value){entries.at[index], list.place, false};
}

static struct value read_list(struct reader *reader, const char *place)
{
    struct span entries = {reader->at, strcspn(reader->at, "]}")};
    reader->at += entries.size;
    expect(reader, "]");
    expect(reader, "[");
    return pick(reader, (struct value){copy_span(entries), place, false}, " \t");
}

static struct value read_name(struct reader *reader, const char *place)
{
    while (isalnum((unsigned char)*reader->at) || text_has("_.", *reader->at))
        reader->at++;
    const char *name = copy_span((struct span){place, (size_t)(reader->at - place)});
    const char *variable = text_after(name, "env.");
    if (isdigit((unsigned char)*name) && !name[strspn(name, "0123456789")])
        return (struct value){name, place, false};
    if (!*name)
        return fault_at(reader, place, "expected a name, a number or a list");
    if (variable ? !is_identifier(span_of(variable)) : !set_has(placeholders, span_of(name)))
        return fault_at(reader, place,
                        format("'%s' is unknown; there are: %s", name,
                               words_join(&(struct words){(const char **)placeholders,
                                                          COUNT_OF(placeholders) - 1},
                                          " ")));

    words_add(&reader->result.names, name);
    reader->result.needs_rank |= placeholder_is_about_rank(name);
    struct value value = {
        reader->lookup ? reader->lookup(name, reader->context) : NULL, place,
        IS_ANY(span_of(name), "rank_env", "size_env", "host", "launch", "root_host")};
    reader->result.lacks_value |= reader->lookup && !value.text && !reader->result.fault;
    if (reader->lookup && !value.text)
        return fault_at(reader, place, format("%%{%s} has no value", name));
    return variable && take(reader, "[") ? pick(reader, value, ", ") : value;
}

static struct value read_operand(struct reader *reader)
{
    char first = take(reader, "(-[");
    const char *place = reader->at - (first != '\0');
    if (++reader->depth > MAX_PLACEHOLDER_DEPTH)
        return fault_at(reader, place, format("more than %d levels", MAX_PLACEHOLDER_DEPTH));

    struct value value;
    if (first == '(') {
        value = read_sum(reader);
        expect(reader, ")");
    } else if (first == '-') {
        value = combine(reader, '-', (struct value){"0", place, false}, read_operand(reader));
    } else {
        value = first ? read_list(reader, place) : read_name(reader, place);
    }
    reader->depth--;
    return value;
}

static struct value read_product(struct reader *reader)
{
    struct value value = read_operand(reader);
    for (char operation; (operation = take(reader, "*/%"));)
        value = combine(reader, operation, value, read_operand(reader));
    return value;
}

static struct value read_sum(struct reader *reader)
{
    struct value value = read_product(reader);
    for (char operation; (operation = take(reader, "+-"));)
        value = combine(reader, operation, value, read_product(reader));
    return value;
}

static const char *read_formatted(struct reader *reader)
{
    struct value value = read_sum(reader);
    reader->at += strspn(reader->at, " \t");
    if (!text_after(reader->at, ":-") && take(reader, ":")) {
        const char *place = reader->at;
        uint32_t width = 0;
        long long number = 0;
        if (*place != '0' || !text_take_number(&reader->at, &width) || width > MAX_PADDING)
            fault_at(reader, place, format("expected 0 and a width up to %d", MAX_PADDING));
        if (as_number(reader, value, &number))
            value.text = format("%0*lld", (int)width, number);
    }
    return value.text ? value.text : "";
}

static const char *read_text(struct reader *reader, char end);

/* The ":-" of the placeholder whose expression begins at text, or NULL. */
static const char *find_fallback(const char *text)
{
    for (int depth = 0; *text && *text != '}'; text++) {
        depth += (*text == '[') - (*text == ']');
        if (!depth && text_after(text, ":-"))
            return text;
    }
    return NULL;
}

/* After the ":-". A TEXT that is not needed is only checked. */
static const char *read_fallback(struct reader *reader, const char *value)
{
    placeholder_lookup *lookup = reader->lookup;
    if (++reader->depth > MAX_PLACEHOLDER_DEPTH)
        fault_at(reader, reader->at, format("more than %d levels", MAX_PLACEHOLDER_DEPTH));
    reader->lookup = *value ? NULL : lookup;
    const char *text = read_text(reader, '}');
    reader->lookup = lookup;
    reader->depth--;
    return *value ? value : text;
}

/* After the "%{". */
static const char *read_placeholder(struct reader *reader)
{
    const char *fallback = find_fallback(reader->at);
    bool needed_rank = reader->result.needs_rank;
    const char *value = read_formatted(reader);
    if (fallback && reader->result.lacks_value) {
        reader->result.lacks_value = false;
        reader->result.fault = NULL;
        reader->at = fallback;
        value = "";
    }
    if (fallback && !reader->result.fault && reader->at == fallback) {
        reader->at += strlen(":-");
        reader->result.needs_rank = needed_rank;
        value = read_fallback(reader, value);
    }
    expect(reader, "}");
    return value;
}

static const char *read_text(struct reader *reader, char end)
{
    const char *start = reader->at;
    struct writer writer;
    FILE *out = writer_open(&writer);
    while (*reader->at && *reader->at != end && !reader->result.fault) {
        if (text_after(reader->at, "%%{")) {
            reader->at += strlen("%%{");
            fputs("%{", out);
        } else if (text_after(reader->at, "%{")) {
            reader->at += strlen("%{");
            reader->result.has_placeholders = true;
            fputs(read_placeholder(reader), out);
        } else {
            fputc(*reader->at++, out);
        }
        if (ftell(out) > MAX_STRING_SIZE && reader->lookup)
            fault_at(reader, start, "the value is too large for the kernel");
    }
    return writer_close(&writer);
}

struct filled template_fill(const char *template, placeholder_lookup *lookup, void *context)
{
    struct reader reader = {.at = template, .lookup = lookup, .context = context};
    const char *text = read_text(&reader, '\0');
    reader.result.text = text;
    return reader.result;
}

const char *template_of_text(const char *text)
{
    struct writer writer;
    FILE *out = writer_open(&writer);
    for (; *text; text++)
        fprintf(out, text_after(text, "%{") ? "%%%c" : "%c", *text);
    return writer_close(&writer);
}

size_t template_span(const char *text)
{
    if (text_after(text, "%%{"))
        return strlen("%%{");
    size_t depth = 0;
    for (const char *at = text; *at && (depth || at == text); at++) {
        at += text_after(at, "%%{") ? strlen("%%") : 0;
        depth += text_after(at, "%{") != NULL;
        if (*at == '}' && depth && !--depth)
            return (size_t)(at + 1 - text);
    }
    return 0;
}

bool template_differs_by_rank(const char *template)
{
    struct words names = template_fill(template, NULL, NULL).names;
    return words_have(&names, "rank") || words_have(&names, "local_rank") ||
           words_have(&names, "pid");
}
