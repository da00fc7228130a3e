package kiln;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Writes random Java expressions whose every bit the language defines. */
final class Expressions {
  /** A letter for each type: int, long, float, double and boolean. */
  static final String TYPES = "ILFDZ";

  // In a form, %I is an expression of that type and %T one of the form's own. %N is any number.
  private static final String[] NUMBERS = {"(%T + %T)", "(%T - %T)", "(%T * %T)", "(- %T)",
      "(%Z ? %T : %T)", "((@) %N)", "((@) %N)", "Math.min(%T, %T)", "max(%T, %T)", "abs(%T)"};
  private static final String[] INTEGERS = {"(%T & %T)", "(%T | %T)", "(%T ^ %T)", "(~%T)",
      "(%T << %I)", "(%T >> %L)", "(%T >>> %I)", "(%T / (%T | 1))", "(%T % (%T | 1))", "(%T / 7)",
      "(%T % -1)", "popcount(%T)", "clz(%T)", "Math.floorMod(%T, (@) 5)"};
  private static final String[] REALS = {"(%T / %T)", "(%T % %T)", "sqrt(%T)", "floor(%T)",
      "ceil(%T)", "rint(%T)", "Math.signum(%T)", "fma(%T, %T, %T)", "IEEEremainder(%T, %T)",
      "((@) Math.sqrt(%T))"};
  private static final String[][] OWN = {
      {"((int) (byte) %N)", "((int) (short) %N)", "((int) (char) %N)", "round(%F)",
          "Float.floatToIntBits(%F)", "Long.compare(%L, %L)", "Float.compare(%F, %F)",
          "Integer.rotateLeft(%I, %I)", "ints[%I & 63]", "(+bytes[%I & 63])", "(+shorts[%I & 63])",
          "(+chars[%I & 63])", "cube[%I & 1][%I & 3][%I & 7]", "(%Z ? ints : otherInts)[%I & 63]",
          "ragged[%I & 7].length", "(+rows[getGlobalId()][%I & 3])"},
      {"Math.round(%D)", "Double.doubleToLongBits(%D)", "longs[%I & 63]"},
      {"Float.intBitsToFloat(%I)", "floats[%I & 63]", "ragged[%I & 7][0]"},
      {"Double.longBitsToDouble(%L)", "doubles[%I & 63]"},
      {"(%N < %N)", "(%N <= %N)", "(%N > %N)", "(%N >= %N)", "(%N == %N)", "(%N != %N)",
          "(%I < %I)", "((%I & 3) == 0)", "(%Z && %Z)", "(%Z || %Z)", "(%Z && %Z || %Z)",
          "(%Z ^ %Z)", "(!%Z)", "(%Z ? %Z : %Z)", "booleans[%I & 63]", "Double.isNaN(%D)"}};
  private static final String[][] LEAVES = {
      {"getGlobalId()", "intField", "ints[getGlobalId() & 63]", "cells[getGlobalId()].count",
          "(+cells[getGlobalId()].getMark())", "getPassId()"},
      {"longField", "longs[getGlobalId() & 63]"}, {"floatField", "floats[getGlobalId() & 63]"},
      {"doubleField", "doubles[getGlobalId() * 5 & 63]", "cells[getGlobalId()].weight"},
      {"booleans[getGlobalId() & 63]", "(getGlobalId() % 3 == 1)"}};
  private static final Pattern HOLE = Pattern.compile("%([A-Z])");

  /**
   * The names in scope. Each starts with its type's letter. Those that end in _ are not assigned.
   */
  final List<String> variables = new ArrayList<>();
  /** Forms that call the methods written so far. Each starts with its result's letter. */
  final List<String> calls = new ArrayList<>();

  private final Random random;

  Expressions(Random random) { this.random = random; }

  static String nameOf(char type) {
    return new String[] {"int", "long", "float", "double", "boolean"}[TYPES.indexOf(type)];
  }

  @SafeVarargs
  final <T> T oneOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }

  char anyType() { return TYPES.charAt(random.nextInt(TYPES.length())); }

  /** Null if there is none. */
  String pick(List<String> names, char type, boolean isAssigned) {
    List<String> found =
        names.stream()
            .filter(name -> name.charAt(0) == type && !(isAssigned && name.endsWith("_")))
            .collect(Collectors.toList());
    return found.isEmpty() ? null : found.get(random.nextInt(found.size()));
  }

  String of(char type, int depth) {
    if (depth <= 0 || random.nextInt(8) == 0) return leaf(type);
    String call = random.nextInt(25) == 0 ? pick(calls, type, false) : null;
    String variable = random.nextInt(20) == 0 ? pick(variables, type, true) : null;
    if (call != null) return fill(call, type, depth);
    if (variable != null)
      return fill(type == 'Z' ? "(" + variable + " ^= %Z)"
                              : oneOf("(#++)", "(--#)", "(# += %N)").replace("#", variable),
          type, depth);
    String[] own = OWN[TYPES.indexOf(type)];
    return fill(
        oneOf(
            type == 'Z' ? own : oneOf(own, NUMBERS, type == 'I' || type == 'L' ? INTEGERS : REALS)),
        type, depth);
  }

  String fill(String form, char type, int depth) {
    Matcher hole = HOLE.matcher(form.replace("@", nameOf(type)));
    StringBuffer text = new StringBuffer();
    while (hole.find()) {
      char letter = hole.group(1).charAt(0);
      char wanted = letter == 'T' ? type : letter == 'N' ? TYPES.charAt(random.nextInt(4)) : letter;
      hole.appendReplacement(text, of(wanted, depth - 1));
    }
    return hole.appendTail(text).toString();
  }

  private String leaf(char type) {
    int kind = random.nextInt(6);
    String variable = pick(variables, type, false);
    if (kind < 4 && variable != null) return variable;
    if (kind % 2 == 0 || type == 'Z') return oneOf(LEAVES[TYPES.indexOf(type)]);
    if (type == 'I') return "(" + (int) Generated.integer(random) + ")";
    if (type == 'L') return "(" + Generated.integer(random) + "L)";
    double real = Generated.real(random);
    String text = Double.isFinite(real) ? Double.toHexString(real)
                                        : Math.signum(Double.isNaN(real) ? 0 : real) + " / 0.0";
    return "((" + nameOf(type) + ") (" + text + "))";
  }
}
