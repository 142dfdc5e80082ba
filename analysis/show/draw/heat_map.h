#pragma once

#include "analysis/show/draw/canvas.h"

/* Draws the chart's grid. Its columns go by letter, and are named below it. */
void draw_heat_map(const Chart *chart, struct canvas *canvas);
