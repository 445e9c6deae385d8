/*
 * The plan: what envprop-run was asked to do. It never changes on the way, except that a nested
 * envprop-run adds a segment. The kinds below are stored in queued jobs: add, never reassign.
 */
#ifndef ENVPROP_PLAN_H
#define ENVPROP_PLAN_H

#include "base/items.h"

enum item_kind {
    /* Settings. */
    ITEM_LIBRARY = 'L',
    ITEM_HELPER = 'H',
    ITEM_RUN_ID = 'J',
    ITEM_LAUNCHER = 'l',
    ITEM_HOSTS = 'h',
    ITEM_RANK_ENV = 'r',
    ITEM_SIZE_ENV = 's',
    ITEM_LOCAL_RANK_ENV = 'n',
    ITEM_VERBOSE = 'v',
    ITEM_CONFIG_READ = 'c',
    ITEM_TRACE_FOLDER = 'T',
    ITEM_TRACE_KEY = 'K',
    ITEM_OBSERVE = 'o',
    /* Selectors, which hold for the rules up to the next ITEM_GROUP. */
    ITEM_GROUP = '(',
    ITEM_RANKS = 'R',
    ITEM_LOCAL_RANKS = 'N',
    ITEM_PROGRAM = 'P',
    /* Rules. Their text is '@' + their flags, then NAME, NAME=VALUE or a wrapper's words. */
    ITEM_KEEP = 'k',
    ITEM_SET = '=',
    ITEM_DEFAULT = 'd',
    ITEM_PREPEND = '<',
    ITEM_APPEND = '>',
    ITEM_UNSET = 'u',
    ITEM_WRAP = 'w',
};

/* Between the globs of one ITEM_PROGRAM, any of which may match. No base name has it. */
#define PROGRAM_SEPARATOR "/"

enum rule_flag {
    RULE_TEMPLATE = 1,    /* has placeholders */
    RULE_PER_PROCESS = 2, /* must be filled in again for each selected process */
    RULE_IN_RANK = 4,     /* holds from a rank's start to the next launcher */
    RULE_IN_PROGRAM = 8,  /* holds from the start of a selected program */
    RULE_PRELOAD = 16,    /* a --preload: this list entry is kept from launchers and transports */
    RULE_OBSERVED = 32,   /* never holds; a trace shows what becomes of its variable */
    RULE_ALL_FLAGS = 63,
    /* A late rule holds only once the helper has fired it. */
    RULE_LATE = RULE_TEMPLATE | RULE_IN_RANK | RULE_IN_PROGRAM,
};

struct rule {
    const char *text;
    const char *applied;    /* a late rule's text as the helper applied it, or NULL */
    struct rule *next_glob; /* the plan's globs form a list */
    uint32_t group;         /* index of its first selector */
    char kind;
    uint8_t flags;
    bool is_glob;
};

struct plan {
    struct rule *rules; /* selectors and repeatable settings too */
    uint32_t count;
    uint32_t newest; /* the first rule of the innermost envprop-run */
    struct rule *globs;
    const char *library, *helper, *run_id;
    const char *rank_env, *size_env, *local_rank_env;
    const char *trace_folder, *trace_key; /* both or neither */
    bool verbose;
    bool observes;
};

/* The result means nothing if the arena fills up. */
enum decoded plan_decode(struct arena *arena, const char *spelled, struct plan *plan);
/* Whether any glob of that kind (ITEM_LAUNCHER, ITEM_HOSTS) matches name. */
bool plan_lists(const struct plan *plan, char kind, const char *name);

bool kind_is_rule(char kind);
bool kind_is_selector(char kind);
/* Whether it is about one variable, which its text names in full. */
bool rule_names_variable(const struct rule *rule);
bool rule_adds_to_list(const struct rule *rule);
/* Has placeholders but no selector, so it is filled in anew on each host and in each rank. */
bool rule_is_per_host(const struct rule *rule);
/* Late, and not fired yet. */
bool rule_is_pending(const struct rule *rule);
/* Its text if it holds now, else NULL. */
const char *rule_in_force(const struct rule *rule);
bool rule_selects_program(const struct plan *plan, const struct rule *rule, const char *name);

#endif
