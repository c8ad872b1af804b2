// The freestanding <math.h>.
#pragma once

#include <cmath>
