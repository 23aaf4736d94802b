# The library is linked from the objects of the programs, so that nothing is compiled twice. That
# costs the programs nothing: with LTO their code is generated as they are linked, for a program.
override CFLAGS += -fPIC -fno-semantic-interposition
