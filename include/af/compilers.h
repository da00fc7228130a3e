/* Tests of language features. The C++ interface needs C++11, so most of them always hold. */
#pragma once

#ifdef __cplusplus
#define AF_COMPILER_CXX_RVALUE_REFERENCES 1
#define AF_COMPILER_CXX_NOEXCEPT 1
#define AF_COMPILER_CXX_VARIADIC_TEMPLATES 1
#define AF_COMPILER_CXX_GENERALIZED_INITIALIZERS 1
#define AF_COMPILER_CXX_ALIGNAS 1
#define AF_COMPILER_CXX_STATIC_ASSERT 1

#define AF_NOEXCEPT noexcept
#define AF_NOEXCEPT_EXPR(x) noexcept(x)
#define AF_ALIGNAS(x) alignas(x)
#define AF_STATIC_ASSERT(x) static_assert(x, #x)
#define AF_STATIC_ASSERT_MSG(x, msg) static_assert(x, msg)

#if __cplusplus >= 201402L
#define AF_COMPILER_CXX_RELAXED_CONSTEXPR 1
#define AF_CONSTEXPR constexpr
#else
#define AF_COMPILER_CXX_RELAXED_CONSTEXPR 0
#define AF_CONSTEXPR
#endif

#if __cplusplus >= 201703L
#define AF_IF_CONSTEXPR if constexpr
#else
#define AF_IF_CONSTEXPR if
#endif
#endif
