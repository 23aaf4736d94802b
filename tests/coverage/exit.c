/* Simulations run in forks that end with _exit, which would throw their counts away. The linker
 * sends those calls here. */
void write_counts(void) __asm__("__gcov_dump");

_Noreturn void real_exit(int status) __asm__("__real__exit");
_Noreturn void counted_exit(int status) __asm__("__wrap__exit");

void counted_exit(int status)
{
    write_counts();
    real_exit(status);
}
