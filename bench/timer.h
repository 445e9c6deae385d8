#ifndef ENVPROP_TIMER_H
#define ENVPROP_TIMER_H

/* The descriptor on which a timer gets a byte, and answers with nanoseconds as an int64_t. */
#define TIMER_LINE 9

#endif
