/* The table of symbol versions goes among the data, for reveal_own_symbol (symbols.h). */
SECTIONS { .gnu.version : { *(.gnu.version) } } INSERT BEFORE .data;
