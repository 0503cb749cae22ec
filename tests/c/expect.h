/* What the C tests share. Each defines print_situation, to say which run failed. */
#ifndef EXPECT_H
#define EXPECT_H

#include <stdio.h>
#include <stdlib.h>

#include "loopglass.h"

static void print_situation(void);

static void expect(bool holds, int line, const char *text) {
  if (holds) return;
  print_situation();
  (void)fprintf(stderr, ", line %d: %s\n", line, text);
  abort();
}

#define EXPECT(condition) expect(condition, __LINE__, #condition)
#define CALLBACK(function, pointer) ((lg_callback){.fn = (function), .data = (pointer)})

#endif
