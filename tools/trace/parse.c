#include "trace/parse.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

#define CHECKSUM_SIZE (sizeof " #01234567" - 1)
#define MAX_SUBJECT ((1U << 24) - 1)

static struct span unescaped(char *text, size_t size)
{
    char *to = memchr(text, '%', size);
    if (!to)
        return (struct span){text, size};
    for (const char *at = to, *end = text + size; at < end;) {
        const char *digits = at + 1;
        uint64_t byte = (unsigned char)*at;
        at = *at == '%' && end - at > 2 && text_take_hex(&digits, 2, &byte) ? digits : at + 1;
        *to++ = (char)(byte ? byte : '?');
    }
    return (struct span){text, (size_t)(to - text)};
}

static uint32_t node_for(struct trace *trace, uint64_t id)
{
    uint32_t index = id ? table_add(&trace->ids, KEY_OF(id)) : 0;
    while (trace->node_count <= index) {
        struct node node = {.identity = state_initial().identity};
        APPEND(trace->nodes, trace->node_count, node);
    }
    return index;
}

static uint32_t subject_for(struct table *table, struct span text)
{
    uint32_t number = table_add(table, text);
    if (number > MAX_SUBJECT)
        fail("the trace has more than %u different names", MAX_SUBJECT);
    return number;
}

/* NAME, NAME:HASH or NAME:HASH=VALUE. */
static struct fact variable_fact(struct trace *trace, char tag, char *text, size_t size)
{
    char *end = text + size, *colon = memchr(text, ':', size);
    const char *rest = colon ? colon + 1 : end;
    uint64_t hash = 0;
    if (colon && (tag == TAG_SET || tag == TAG_RESTORED))
        text_take_hex(&rest, 8, &hash);
    const uint32_t key[] = {
        subject_for(&trace->variables, unescaped(text, (size_t)((colon ? colon : end) - text))),
        (uint32_t)hash};
    if (rest < end && *rest == '=' &&
        table_add(&trace->value_keys, KEY_OF(key)) > trace->values.count)
        words_add(&trace->values, copy_span(unescaped((char *)rest + 1, (size_t)(end - rest - 1))));
    return (struct fact){key[0] & MAX_SUBJECT, (unsigned char)tag, key[1]};
}

static uint32_t next_number(const char **rest)
{
    uint32_t number = 0;
    text_take_number(rest, &number);
    *rest += **rest == ',';
    return number;
}

static int32_t next_index(const char **rest)
{
    uint32_t number = next_number(rest);
    return number > INT32_MAX ? -1 : (int32_t)number - 1;
}

static void read_property(struct trace *trace, struct node *node, char tag, char *text, size_t size)
{
    const char *rest = text;
    uint32_t *property = tag == TAG_OPTION ? &node->option
                         : tag == TAG_END  ? &node->end
                         : tag == TAG_HOST ? &node->target
                         : tag == TAG_PLAN ? &node->plan
                                           : NULL;
    if (property) {
        *property = table_add(&trace->texts, unescaped(text, size));
        if (tag == TAG_END)
            node->end_kind = (uint8_t)end_from_text(span_of(trace_text(trace, node->end)));
    } else if (tag == TAG_ROLE) {
        node->role = (uint8_t)(next_number(&rest) % (ROLE_RANK + 1));
        node->program_kind = (uint8_t)next_number(&rest);
        node->bridge = (uint8_t)next_number(&rest);
    } else if (tag == TAG_WRAPPER) {
        node->is_wrapper = true;
    } else if (tag == TAG_UNSEEN) {
        node->may_start_unseen = true;
    } else if (tag == TAG_RANK) {
        node->identity.family = next_index(&rest);
        node->identity.rank = next_index(&rest);
        node->identity.size = next_index(&rest);
        node->identity.local_rank = next_index(&rest);
        node->identity.local_size = next_index(&rest);
    }
}

static void read_fields(struct trace *trace, struct node *node, char *at, char *end)
{
    size_t most = node->fact_count;
    for (const char *blank = at; blank < end; blank++)
        most += *blank == ' ';
    if (at == end)
        return;
    struct fact *facts = allocate(most * sizeof *facts);
    if (node->facts)
        memcpy(facts, node->facts, node->fact_count * sizeof *facts);
    free(node->facts);
    node->facts = facts;

    while (at + 1 < end) {
        char tag = at[1], *text = at + 2, *blank = memchr(text, ' ', (size_t)(end - text));
        at = blank ? blank : end;
        size_t size = (size_t)(at - text);
        const char *number = text;
        if (tag == TAG_SET || tag == TAG_DROPPED || tag == TAG_RESTORED || tag == TAG_REMOVED ||
            tag == TAG_CARRIED)
            facts[node->fact_count++] = variable_fact(trace, tag, text, size);
        else if (tag == TAG_UNLOADED || tag == TAG_UNMET)
            facts[node->fact_count++] =
                (struct fact){subject_for(&trace->texts, unescaped(text, size)) & MAX_SUBJECT,
                              (unsigned char)tag, 0};
        else if (tag == TAG_APPLIED)
            facts[node->fact_count++] =
                (struct fact){next_number(&number) & MAX_SUBJECT, TAG_APPLIED, 0};
        else
            read_property(trace, node, tag, text, size);
    }
}

static bool take_field(const char **rest, unsigned digits, uint64_t *number)
{
    return text_take_hex(rest, digits, number) && *(*rest)++ == ' ';
}

static bool has_checksum(const char *line, size_t size)
{
    const char *rest = size > CHECKSUM_SIZE ? text_after(line + size - CHECKSUM_SIZE, " #") : NULL;
    uint64_t checksum;
    return rest && text_take_hex(&rest, 8, &checksum) &&
           checksum == span_hash((struct span){line, size - CHECKSUM_SIZE});
}

enum decoded parse_record(struct trace *trace, uint32_t host, char *line, size_t size)
{
    if (!has_checksum(line, size))
        return DECODED_DAMAGED;
    char *end = line + size - CHECKSUM_SIZE;
    *end = '\0';
    const char *rest = text_after(line, RECORD_VERSION " ");
    if (!rest)
        return DECODED_NEWER;
    char kind = *rest++;
    uint64_t id, parent_id, time, pid;
    if (!kind || *rest++ != ' ' || !take_field(&rest, 16, &id) ||
        !take_field(&rest, 16, &parent_id) || !take_field(&rest, 16, &time) ||
        !take_field(&rest, 8, &pid) || !id)
        return DECODED_DAMAGED;

    uint32_t parent = node_for(trace, parent_id), index = node_for(trace, id);
    struct node *node = &trace->nodes[index];
    if (kind == RECORD_CALL || kind == RECORD_NEW || kind == RECORD_FORK) {
        node->kind = kind;
        node->parent = parent;
        node->time = time;
    }
    node->has_started |= kind == RECORD_STARTED || kind == RECORD_NEW;
    node->has_failed |= kind == RECORD_FAILED;
    node->pid = pid ? (uint32_t)pid : node->pid;
    node->host = host;

    char *name = line + (rest - line), *after_name = memchr(name, ' ', (size_t)(end - name));
    after_name = after_name ? after_name : end;
    node->name = table_add(&trace->texts, unescaped(name, (size_t)(after_name - name)));
    read_fields(trace, node, after_name, end);
    return DECODED_WHOLE;
}
