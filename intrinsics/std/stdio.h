#pragma once

#include <ascjit_device/debug.h>
