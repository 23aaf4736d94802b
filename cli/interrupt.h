/* interrupt.h: whether the user has asked mqlab to stop, by Ctrl-C or SIGTERM. */
#ifndef MQ_CLI_INTERRUPT_H
#define MQ_CLI_INTERRUPT_H

#include <signal.h>

/* Once set it stays set, and a child that is forked later inherits it. Code that takes the signals
 * in its own way sets it too. */
extern volatile sig_atomic_t mq_interrupted;

/* From now on the signals only set the flag, so that a command can still report. One that comes
 * over a second after the first ends the program at once. */
void mq_interrupt_catch(void);

#endif
