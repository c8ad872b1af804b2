// The freestanding <string.h>.
#pragma once

#include <cstring>
