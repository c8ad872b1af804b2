#pragma once

/// Marks what libascjit exports; everything else in it is hidden.
#define ASCJIT_API __attribute__((visibility("default")))
