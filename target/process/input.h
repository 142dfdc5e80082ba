/* The input that a command inherits: files can be read again by a later run, pipes cannot. */
#pragma once

#include <stdbool.h>

typedef struct input Input;

/* Notes where each inherited file stands, and starts to watch each inherited pipe or terminal. */
Input *input_watch(void);
void input_free(Input *input);

bool input_pipe_was_read(Input *input);

/* After the recorder has read the terminal itself. */
void input_forget_answer(Input *input);

void input_rewind(const Input *input);
