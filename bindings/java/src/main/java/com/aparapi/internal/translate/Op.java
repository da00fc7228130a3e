package com.aparapi.internal.translate;

/** The instructions that the translator uses, with the values of kiln_op. */
enum Op {
  /** A value that the edges into a block supply. It is never emitted. */
  PARAMETER(-1),
  CONSTANT(0),
  SCALAR(1),
  ARRAY(2),
  SHARED_ARRAY(3),
  PRIVATE_ARRAY(4),
  COPY(5),
  SET(6),
  GLOBAL_ID(10),
  GLOBAL_SIZE(11),
  LOCAL_ID(12),
  LOCAL_SIZE(13),
  GROUP_ID(14),
  GROUP_COUNT(15),
  LENGTH(16),
  ADD(20),
  SUBTRACT(21),
  MULTIPLY(22),
  DIVIDE(23),
  MODULO(24),
  MIN(25),
  MAX(26),
  AND(27),
  OR(28),
  XOR(29),
  SHIFT_LEFT(30),
  SHIFT_RIGHT(31),
  LESS(32),
  LESS_EQUAL(33),
  EQUAL(34),
  NOT_EQUAL(35),
  SELECT(36),
  CAST(37),
  BIT_CAST(38),
  POPCOUNT(39),
  LEADING_ZEROS(40),
  FABS(50),
  SQRT(51),
  RSQRT(52),
  CBRT(53),
  FLOOR(54),
  CEIL(55),
  TRUNC(56),
  ROUND(57),
  EXP(58),
  EXPM1(59),
  LOG(60),
  LOG1P(61),
  LOG2(62),
  LOG10(63),
  SIN(64),
  COS(65),
  TAN(66),
  ASIN(67),
  ACOS(68),
  ATAN(69),
  SINH(70),
  COSH(71),
  TANH(72),
  ASINH(73),
  ACOSH(74),
  ATANH(75),
  ERF(76),
  ERFC(77),
  TGAMMA(78),
  LGAMMA(79),
  POW(80),
  ATAN2(81),
  HYPOT(82),
  REMAINDER(83),
  COPYSIGN(84),
  FMA(85),
  RINT(86),
  LOAD(100),
  STORE(101),
  ATOMIC_ADD(102),
  ATOMIC_MIN(103),
  ATOMIC_MAX(104),
  ATOMIC_AND(105),
  ATOMIC_OR(106),
  ATOMIC_XOR(107),
  ATOMIC_EXCHANGE(108),
  ATOMIC_COMPARE_EXCHANGE(109),
  BARRIER(110),
  CHECK(111),
  BLOCK(120),
  LOOP(121),
  IF(122),
  ELSE(123),
  END(124),
  BREAK(125),
  CONTINUE(126);

  final int code;

  Op(int code) { this.code = code; }

  boolean isAmong(Op first, Op last) { return code >= first.code && code <= last.code; }

  boolean isComparison() { return isAmong(LESS, NOT_EQUAL); }

  boolean isAccess() { return isAmong(LOAD, ATOMIC_COMPARE_EXCHANGE); }

  /** Even a load has one, since it may throw. */
  boolean hasEffect() { return isAmong(LOAD, CHECK); }

  /** Whether computing it needlessly costs less than a branch. */
  boolean isCheap() { return isAmong(ADD, FABS) && this != DIVIDE && this != MODULO; }

  boolean needsGroups() {
    return isAmong(LOCAL_ID, GROUP_COUNT) || this == SHARED_ARRAY || this == BARRIER;
  }

  /** Of a function of the C library; 0 for anything else. */
  int arity() {
    return !isAmong(FABS, RINT) ? 0 : this == FMA ? 3 : isAmong(POW, COPYSIGN) ? 2 : 1;
  }
}
