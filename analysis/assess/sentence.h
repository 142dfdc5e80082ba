#pragma once

#include "analysis/assess/conclusions.h"

/* Puts a finished assessment into plain words: its opening, its paragraphs and its sentence. */
void word_assessment(Assessment *assessment);
