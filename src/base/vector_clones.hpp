#pragma once

/// Compiles a function a second time for AVX-512, which can hash eight values at once, and picks
/// the version when the program starts. Only g++ does that for templates.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
#define TERCET_VECTOR_CLONES [[gnu::target_clones("arch=x86-64-v4", "default")]]
#else
#define TERCET_VECTOR_CLONES
#endif
