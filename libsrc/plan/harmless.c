#include "plan/harmless.h"

#include "base/glob.h"
#include "base/names.h"

enum {
    MAX_WORD_SIZE = 15,
    MAX_COMPOUND_SIZE = 23, /* as in StrictHostKeyChecking */
    MAX_NUMBER_SIZE = 20,
    MAX_MASK_DIGITS = 6,     /* different ones, in a long mask of CPUs */
    MAX_TEMPORARY_SIZE = 12, /* of the random part of a name from mktemp */
    MAX_JUMPS = 3,
    MIN_JUMBLE_SIZE = 12, /* of small letters with some digits among them */
    MAX_HEX_DIGITS = 23,  /* in groups; a UUID has 32 */
    MAX_PHRASE_WORDS = 9,
    MAX_COUNT_DIGITS = 7,
    MAX_PLURAL_DIGITS = 4,
};

/* A harmless word hides the telling one inside it, and no other. */
static const flat_name harmless[] = {"TOKENIZER", "KEYBOARD", "KEYMAP",      "KEYTIMEOUT",
                                     "IB_PKEY",   "BYPASS",   "PASSTHROUGH", "AUTH_SOCK",
                                     "OLDPWD",    "GAPW",     "LAPW",        ""};
/* These count only as a whole part of a name: MLFLOWPASSWORD is no LOWPASS. */
static const flat_name harmless_alone[] = {"COMPASS",   "BANDPASS", "HIGHPASS",  "LOWPASS",
                                           "MULTIPASS", "PASSIVE",  "KEYFRAMES", "KEYFRAME",
                                           "KEYPOINTS", "KEYPOINT", "MONKEY",    ""};
static const flat_name telling[] = {"TOKEN",         "KEY",    "SECRET",  "PASS",
                                    "CREDENTIAL",    "COOKIE", "WEBHOOK", "BEARER",
                                    "AUTHORIZATION", "PSWD",   "PWORD",   ""};
/* These count at a word's end. */
static const flat_name telling_last[] = {"PWD",        "PW",      "PSW",      "AUTH", "JWT",
                                         "PKCS11_PIN", "HSM_PIN", "USER_PIN", ""};
static const flat_name telling_alone[] = {"PAT", "CREDS", "CRED", "DSN", "PSK", "OTP", "TOTP", ""};

enum kind {
    OTHER,
    DIGIT = 1,
    LOWER = 2,
    UPPER = 4
};

/* Letters beyond ASCII count as small ones. */
static enum kind kind_of(char byte)
{
    return byte >= '0' && byte <= '9'                    ? DIGIT
           : byte >= 'A' && byte <= 'Z'                  ? UPPER
           : (byte >= 'a' && byte <= 'z') || byte & 0x80 ? LOWER
                                                         : OTHER;
}

static char upper(char byte)
{
    return (char)(byte >= 'a' && byte <= 'z' ? byte - 'a' + 'A' : byte);
}

/* The size of the first of words that text begins with, in any case; else 0. */
static size_t word_at(const char *text, const flat_name words[])
{
    for (char first = upper(*text); **words; words++) {
        if (**words != first)
            continue;
        size_t size = 1;
        while ((*words)[size] && (*words)[size] == upper(text[size]))
            size++;
        if (!(*words)[size])
            return size;
    }
    return 0;
}

/* The size of the part of name that begins at that place, if it is one of words; else 0. Signs such
 * as "_" separate the parts. */
static size_t part_at(struct span name, size_t place, const flat_name words[])
{
    if (place > 0 && kind_of(name.at[place - 1]))
        return 0;
    size_t size = word_at(name.at + place, words);
    return place + size == name.size || !kind_of(name.at[place + size]) ? size : 0;
}

static bool has_part(struct span name, const flat_name words[])
{
    for (size_t i = 0; i < name.size; i++)
        if (part_at(name, i, words))
            return true;
    return false;
}

static bool has_telling_word(struct span name)
{
    for (size_t i = 0; i < name.size; i++) {
        const char *at = name.at + i;
        size_t harmless_size = word_at(at, harmless);
        if (!harmless_size)
            harmless_size = part_at(name, i, harmless_alone);
        if (harmless_size) {
            i += harmless_size - 1;
            continue;
        }
        size_t last = i && kind_of(at[-1]) ? 0 : word_at(at, telling_alone);
        if (!last)
            last = word_at(at, telling_last);
        bool ends_hump = last && kind_of(at[last - 1]) == LOWER && kind_of(at[last]) == UPPER;
        bool ends_word = i + last == name.size || kind_of(at[last]) <= DIGIT || ends_hump;
        if (word_at(at, telling) || (last && ends_word))
            return true;
    }
    return false;
}

/* As in MAX_TOKENS=512 and KEY_SIZE=2048. */
static bool is_count(struct span name, struct span value)
{
    static const flat_name counting[] = {
        "MAXIMUM", "MINIMUM", "MAX",     "MIN",     "NUM",   "N",     "COUNT",   "TOTAL",
        "PER",     "SIZE",    "LENGTH",  "LEN",     "BITS",  "LIMIT", "TIMEOUT", "TTL",
        "DIM",     "BUDGET",  "NTOKENS", "NPASSES", "NPASS", "NKEYS", ""};
    static const flat_name plurals[] = {"TOKENS", "PASSES", ""};
    static const flat_name never_counted[] = {"PASSWORD", "PASSWD", "PWD", "PW",
                                              "PIN",      "SECRET", ""};
    bool is_number = value.size && value.size <= MAX_COUNT_DIGITS && !IS_ANY(value, "*[!0-9]*");
    if (!is_number || has_part(name, never_counted))
        return false;
    return has_part(name, counting) || (has_part(name, plurals) && value.size <= MAX_PLURAL_DIGITS);
}

/* As in KEYSTONE_ROOT=/opt/keystone, which a module sets. */
static bool is_installation_folder(struct span name, struct span value)
{
    return IS_ANY(value, "/*") &&
           IS_ANY(name, "*_ROOT", "*_DIR", "*_HOME", "*_PREFIX", "*_LIB", "*_INC", "EBROOT*");
}

/* As in DB_LOGIN=bob:word and SMB_USER=bob%Tiger123, but not in LOGIN_NODE=login1:22. */
static bool is_account_with_password(struct span name, struct span value)
{
    static const flat_name accounts[] = {"LOGIN", "USERNAME", "USERID", "USER", "ACCOUNT", ""};
    struct span account = identifier_at(value.at);
    if (!account.size || account.size + 1 >= value.size || !has_part(name, accounts))
        return false;
    char separator = value.at[account.size];
    struct span rest = {value.at + account.size + 1, value.size - account.size - 1};
    if (separator == ':')
        return *rest.at != '/' && IS_ANY(rest, "*[!0-9]*");
    return text_has("/%,", separator) && looks_like_password(rest);
}

bool name_tells_of_secret(struct span name, struct span value)
{
    if (is_account_with_password(name, value))
        return true;
    return has_telling_word(name) && !is_count(name, value) && !is_installation_folder(name, value);
}

bool looks_like_password(struct span text)
{
    enum {
        MIN_PASSWORD_SIZE = 6
    };
    unsigned kinds = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (!kind_of(text.at[i]))
            return false;
        kinds |= (unsigned)kind_of(text.at[i]);
    }
    return kinds == (DIGIT | LOWER | UPPER) && text.size >= MIN_PASSWORD_SIZE &&
           !text_after(text.at, "0x");
}

bool value_tells_of_secret(const char *value)
{
    static const flat_name signs[] = {"PRIVATE KEY", "PASSWORD=", ";PWD=", ""};
    while (*value && !word_at(value, signs))
        value++;
    return *value;
}

/* A run of letters and digits. */
struct word {
    struct span text;
    unsigned kinds;
    unsigned jumps; /* what names such as OpenMPI or GCCcore lack: changes of kind, and rows of
                       consonants */
    unsigned humps, small; /* runs of small letters, and those letters */
    unsigned hex_digits;   /* different ones */
    bool is_hex, is_mixed, is_network_card;
};

static struct word word_from(const char *start, const char *end)
{
    struct word word = {.is_hex = true};
    unsigned seen = 0, run = 0, consonants = 0;
    const char *at = start;
    for (; at < end && kind_of(*at); at++) {
        enum kind kind = kind_of(*at), before = at > start ? kind_of(at[-1]) : kind;
        bool is_lone =
            kind == LOWER && before != LOWER && (at + 1 == end || kind_of(at[1]) != LOWER);
        bool is_jump =
            kind != before && (kind == DIGIT || before == DIGIT || (kind == UPPER && run < 3));
        consonants = kind == LOWER && !text_has("aeiouy", *at) ? consonants + 1 : 0;
        word.jumps += (unsigned)is_lone + (unsigned)is_jump + (unsigned)(consonants >= 3);
        run = kind == LOWER ? run + 1 : 0;
        word.kinds |= (unsigned)kind;
        word.humps += (unsigned)(run == 1);
        word.small += run > 0;
        unsigned digit = kind == DIGIT ? (unsigned)(*at - '0') : (unsigned)((*at | ' ') - 'a') + 10;
        word.is_hex &= digit < 16 || (at == start + 1 && *start == '0' && *at == 'x');
        word.hex_digits += digit < 16 && !(seen >> digit & 1);
        seen |= digit < 16 ? 1U << digit : 0;
    }
    word.text = (struct span){start, (size_t)(at - start)};
    /* The sizes in the names of models, such as 7B, A22B and 8x7B, are no sign of randomness. */
    if (IS_ANY(word.text, "[0-9][BMKk]", "[0-9A][0-9][BMKk]", "[0-9A][0-9][0-9][BMKk]",
               "[0-9]x[0-9]B", "[0-9]x[0-9][0-9]B", "v[0-9]"))
        word.jumps = 0;
    word.is_network_card = IS_ANY(word.text, "en[pP][0-9]*", "ib[pP][0-9]*", "roce[pP][0-9]*");
    word.is_mixed =
        word.kinds & LOWER && word.kinds & UPPER && !word.is_hex && !word.is_network_card;
    return word;
}

static bool is_short_enough(struct word word)
{
    if (word.kinds == DIGIT && word.text.size <= MAX_NUMBER_SIZE)
        return true;
    bool is_compound = word.kinds == (LOWER | UPPER) && word.humps > 1 && word.jumps <= 1 &&
                       word.small >= 3 * word.humps && word.text.size <= MAX_COMPOUND_SIZE &&
                       word.text.size - word.small <= word.humps + 3;
    return word.text.size <= MAX_WORD_SIZE || is_compound ||
           (word.is_hex && word.hex_digits <= MAX_MASK_DIGITS);
}

/* What a credential in several short parts would add up to. */
struct reading {
    struct word last;
    unsigned jumps, hex_digits, groups, alike_groups, phrase_words;
    bool is_device, has_odd_word;
};

/* In each of these, joint is the one byte before the word, if the last word ends there. */
static bool is_random(struct reading *it, struct word word, char joint)
{
    bool goes_on = text_has("-_+/", joint);
    it->jumps = word.jumps + (goes_on ? it->jumps : 0);
    it->has_odd_word = (word.is_mixed && word.jumps > 1) || (goes_on && it->has_odd_word);
    bool is_jumble = word.kinds == (LOWER | DIGIT) && !word.is_hex && !word.is_network_card &&
                     word.text.size >= MIN_JUMBLE_SIZE && word.jumps > 2 * MAX_JUMPS &&
                     5UL * word.small > 3 * word.text.size;
    return is_jumble || (word.is_mixed && word.jumps > MAX_JUMPS) ||
           (it->has_odd_word && it->jumps > MAX_JUMPS + 1);
}

static bool ends_uuid(struct reading *it, struct word word, char joint)
{
    it->is_device =
        IS_ANY(word.text, "GPU", "MIG") || (it->is_device && joint == '-' && word.is_hex);
    unsigned before = joint == '-' ? it->hex_digits : 0;
    it->hex_digits = word.is_hex && !it->is_device ? before + (unsigned)word.text.size : 0;
    return before && it->hex_digits > MAX_HEX_DIGITS;
}

/* Hosts in a row begin alike, and the groups of a licence key do not. */
static bool ends_key_in_groups(struct reading *it, struct word word, char joint)
{
    size_t size = word.text.size;
    bool goes_on = text_has("- ", joint) && size == it->last.text.size && size >= 4 && size <= 6 &&
                   (word.kinds | it->last.kinds) != DIGIT &&
                   !(joint == ' ' && word.kinds == (LOWER | DIGIT) && word.jumps == 1);
    it->groups = 1 + (goes_on ? it->groups : 0);
    it->alike_groups = goes_on ? it->alike_groups + span_equal((struct span){word.text.at, 2},
                                                               (struct span){it->last.text.at, 2})
                               : 0;
    return it->groups > 2 && it->groups * size > MAX_WORD_SIZE &&
           2 * it->alike_groups < it->groups - 1;
}

static bool take_word(struct reading *it, struct word word, char joint)
{
    it->phrase_words = word.kinds == LOWER ? 1 + (joint == ' ' ? it->phrase_words : 0) : 0;
    bool is_plain = is_short_enough(word) && !is_random(it, word, joint) &&
                    !ends_uuid(it, word, joint) && !ends_key_in_groups(it, word, joint) &&
                    it->phrase_words <= MAX_PHRASE_WORDS;
    it->last = word;
    return is_plain;
}

/* As in token=, "password_1": and Bearer, but not in $MY_TOKEN. */
static bool introduces_secret(struct span word, const char *start, const char *end)
{
    const char *first = word.at, *at = word.at + word.size;
    while (first > start && (kind_of(first[-1]) || text_has("_-", first[-1])))
        first--;
    struct span name = {first, (size_t)(at - first)};
    at += at < end && text_has("'\"", *at);
    if (at + 1 >= end || !text_has("=: ", *at) || (first > start && first[-1] == '$' && *at != '='))
        return false;
    struct span value = {at + 1, 0};
    while (value.at + value.size < end && value.at[value.size] != ' ')
        value.size++;
    return name_tells_of_secret(*at == ' ' ? word : name, value) || IS_ANY(word, "Basic", "sig");
}

/* As in /opt, ~/bin, ../lib and -I/opt, but not in a URL. */
static bool begins_path(const char *start, const char *at)
{
    const char *first = at;
    while (first > start && text_has(".~", first[-1]))
        first--;
    if (first - start >= 2 && first[-2] == '-' && kind_of(first[-1]) == UPPER)
        first -= 2;
    return *at == '/' && (first == start || text_has(" =,;:'\"(|", first[-1])) &&
           !(first > start && first[-1] == ':' && at[1] == '/' && at[2] != '/');
}

/* Its names may be long, as Spack's and Nix's are, but base64 may begin with a slash too. Returns
 * its end, or NULL. */
static const char *take_path(const char *at, const char *end)
{
    size_t random = 0;
    for (const char *start = at; at < end && (kind_of(*at) || text_has("/._-+@~", *at));) {
        struct word word = word_from(at, end);
        bool is_odd =
            word.is_mixed &&
            word.jumps >
                (at == start + 1 && (word.humps > 1 || word.kinds & DIGIT) ? 1 : MAX_JUMPS - 1);
        bool is_long =
            word.jumps > MAX_JUMPS + word.humps / 2 && word.text.size > MAX_TEMPORARY_SIZE;
        random += is_odd && (is_long || word.text.size <= MAX_TEMPORARY_SIZE) ? word.text.size : 0;
        if ((word.text.at[word.text.size] == '=' && has_telling_word(word.text)) ||
            (is_odd && (at == start + 1 || at[-1] == '+' || is_long)) ||
            random > 2UL * MAX_TEMPORARY_SIZE)
            return NULL;
        at += word.text.size ? word.text.size : 1;
    }
    return at;
}

static bool is_plain_sign(const char *start, const char *at, bool is_command)
{
    bool begins_word = at == start || !kind_of(at[-1]);
    if (text_after(at, "://")) { /* nobody is named before its host, but for ssh */
        const char *end = at + 3;
        while (*end && !text_has("/@ ,;", *end))
            end++;
        return *end != '@' || (at - start >= 3 && text_after(at - 3, "ssh"));
    }
    return is_command || text_has(" _-.,:;/=+@[](){}*%|~'\"", *at) ||
           (begins_word &&
            (*at == '^' || (*at == '$' && (kind_of(at[1]) == UPPER || at[1] == '{'))));
}

bool looks_harmless(struct span text, bool is_command)
{
    struct reading reading = {0};
    for (const char *at = text.at, *end = at + text.size; at < end;) {
        struct word word = word_from(at, end);
        if (word.text.size) {
            bool follows =
                reading.last.text.size && reading.last.text.at + reading.last.text.size + 1 == at;
            if (!take_word(&reading, word, (char)(follows ? at[-1] : '\0')) ||
                introduces_secret(word.text, text.at, end))
                return false;
            at += word.text.size;
        } else if (begins_path(text.at, at)) {
            if (!(at = take_path(at, end)))
                return false;
        } else if (!is_plain_sign(text.at, at++, is_command)) {
            return false;
        }
    }
    return true;
}
