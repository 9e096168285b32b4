/* An external delegate that says when it runs, and computes nothing. Its option `mode` makes it refuse or break.
   The structures are those of tflite/core/c/common.h, with `void *` for what is not used. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { void *init, *release, *prepare; int (*invoke)(void *, void *); void *rest[7]; } Registration;
typedef struct Context {
    size_t count;
    int (*plan)(struct Context *, void **);
    void *unused[6];
    int (*replace)(struct Context *, Registration, void *, void *);
} Context;
typedef struct Delegate { char *mode; int (*prepare)(Context *, struct Delegate *); void *rest[5]; } Delegate;

static int invoke(void *context, void *node) { puts("the delegate ran"); return fflush(stdout); }

static int prepare(Context *context, Delegate *self) {
    void *nodes;
    if (self->mode[0]) return !strcmp(self->mode, "break");
    context->plan(context, &nodes);
    return context->replace(context, (Registration){.invoke = invoke}, nodes, self);
}

Delegate *tflite_plugin_create_delegate(char **keys, char **values, size_t count, void (*report)(const char *)) {
    if (count && !strcmp(values[0], "absent")) return report("no accelerator"), NULL;
    Delegate *self = calloc(1, sizeof *self);
    *self = (Delegate){strdup(count ? values[0] : ""), prepare};
    return self;
}

void tflite_plugin_destroy_delegate(Delegate *self) { free(self); }
