// The freestanding <stdlib.h>.
#pragma once

#include <cstdlib>
