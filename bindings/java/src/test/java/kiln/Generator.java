package kiln;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Writes the source of a random kernel. It always ends, and only one of its items may throw. */
final class Generator {
  private final Random random;
  private final Expressions expressions;
  private final StringBuilder text = new StringBuilder();
  private final boolean mayThrow;
  /** The statements that could stand here and jump somewhere. */
  private final List<String> jumps = new ArrayList<>();
  private int names;
  private int budget;

  private Generator(long seed) {
    random = new Random(seed * 0x9E3779B97F4A7C15L);
    expressions = new Expressions(random);
    mayThrow = seed % 5 == 4;
  }

  static String nameOf(long seed) { return "Seed" + seed; }

  static String source(long seed) {
    Generator generator = new Generator(seed);
    generator.line("public class " + nameOf(seed) + " extends kiln.Generated {");
    for (int count = generator.random.nextInt(3); count > 0; --count) generator.helper();
    generator.run();
    return generator.text + "}\n";
  }

  private void line(String form) { text.append(expressions.fill(form, 'I', 3)).append('\n'); }

  private String declare(char type, String suffix) {
    String name = type + "v" + names++ + suffix;
    expressions.variables.add(name);
    return name;
  }

  private void local(char type) {
    String value = expressions.of(type, 2);
    text.append(Expressions.nameOf(type) + " " + declare(type, "") + " = " + value + ";\n");
  }

  private void helper() {
    char result = expressions.anyType();
    char first = expressions.anyType();
    String name = result + "helper" + names++;
    line(expressions.oneOf("", "private ", "final ") + Expressions.nameOf(result) + " " + name + "("
        + Expressions.nameOf(first) + " " + declare(first, "") + ", int " + declare('I', "")
        + ", int[] list) {");
    body(4, "return %" + result + ";");
    line("return %" + result + ";\n}");
    expressions.calls.add(
        name + "(%" + first + ", %I, " + expressions.oneOf("ints", "otherInts") + ")");
    expressions.variables.clear();
  }

  private void run() {
    line("public void run() {\nint[] list = ints;");
    for (char type : "ILFDZILFD".toCharArray()) local(type);
    List<String> results = new ArrayList<>(expressions.variables);
    body(16, "return;");
    for (int slot = 0; slot < results.size(); ++slot) {
      line("out[getGlobalId() * OUTPUTS + " + slot
          + "] = " + bitsOf(results.get(slot).charAt(0), results.get(slot)) + ";");
    }
    line("}");
  }

  private static String bitsOf(char type, String value) {
    if (type == 'Z') return "(" + value + " ? 1 : 0)";
    return type == 'F' || type == 'D' ? "Double.doubleToLongBits(" + value + ")" : value;
  }

  private void body(int statements, String leave) {
    line("int[] spare = otherInts;\nint[] own = new int[4];");
    jumps.clear();
    jumps.add(leave);
    for (budget = statements; budget > 0;) statement(3);
  }

  private void block(int depth, String... moreJumps) {
    int variables = expressions.variables.size();
    int known = jumps.size();
    jumps.addAll(Arrays.asList(moreJumps));
    for (int count = 1 + random.nextInt(3); count > 0; --count) statement(depth - 1);
    expressions.variables.subList(variables, expressions.variables.size()).clear();
    jumps.subList(known, jumps.size()).clear();
  }

  private void statement(int depth) {
    --budget;
    int kind = random.nextInt(depth > 0 && budget > 0 ? 18 : 10);
    char type = expressions.anyType();
    String variable = expressions.pick(expressions.variables, type, true);
    if (kind < 3 && variable != null) {
      line(variable
          + (type == 'Z' ? " = %Z;"
                         : expressions.oneOf(" = %" + type + ";", " += %N;", " *= %N;")));
    } else if (kind < 4) {
      local(type);
    } else if (kind < 6) {
      // A trace of the path taken.
      line("out[getGlobalId() * OUTPUTS + 15] = out[getGlobalId() * OUTPUTS + 15] * 31 + "
          + bitsOf(type, "%" + type) + ";");
    } else if (kind < 8) {
      access();
    } else if (kind < 10) {
      line(jumps.size() == 1 ? "if ((%I & 7) == 5) " + jumps.get(0)
                             : "if (%Z) " + jumps.get(1 + random.nextInt(jumps.size() - 1)));
    } else if (kind < 12) {
      branch(depth);
    } else if (kind < 14) {
      choice(depth);
    } else {
      loop(depth);
    }
  }

  private void access() {
    if (mayThrow && random.nextBoolean()) {
      line(expressions.oneOf("own[getGlobalId() == 13 ? %I : 0]++;",
          "own[0] += 9 / (getGlobalId() - 13);",
          "own[1] += cube[1][getGlobalId() == 13 ? 4 : 3][0];",
          "if (getGlobalId() == 13 && %Z) throw new IllegalStateException();"));
      return;
    }
    line(expressions.oneOf("own[%I & 3] += %I;", "rows[getGlobalId()][%I & 3] ^= own[%I & 3];",
        "cells[getGlobalId()].weight += %N;",
        "cells[getGlobalId()].setMark((short) list[%I & 63]);", "own[0] ^= spare[%I & 63];",
        "{ int[] held = list; list = spare; spare = held; }",
        "{ int[] fresh = new int[3]; fresh[%I & 1] += own[1]; own[2] += fresh[0]; }"));
  }

  private void branch(int depth) {
    line("if (%Z) {");
    block(depth);
    if (random.nextBoolean()) {
      line("} else {");
      block(depth);
    }
    line("}");
  }

  private void choice(int depth) {
    int step = expressions.oneOf(1, 1, 1000);
    int cases = 1 + random.nextInt(7);
    int fallback = random.nextInt(cases + 1);
    line("switch ((%I & 7) * " + step + " - 2) {");
    for (int position = 0; position < cases; ++position) {
      line((position == fallback ? "default: " : "") + "case " + (position * step - 2) + ": {");
      if (random.nextInt(4) > 0) block(Math.min(depth, 2), "break;");
      line(random.nextInt(3) > 0 ? "} break;" : "}");
    }
    line("}");
  }

  private void loop(int depth) {
    String label = "label" + names++;
    String counter = "Iv" + names++ + "_";
    int kind = random.nextInt(6);
    String[] openings = {"$: for (int # = 0; # < 3; #++) {",
        "$: for (int # = %I & 7; # > 0 && %Z; # -= 2) {",
        "int # = 0;\n$: while (true) {\nif (++# > (%I & 3)) break;", "int # = 0;\n$: do {",
        "$: for (int # : cube[%I & 1][%I & 3]) {", "$: {"};
    line(openings[kind].replace("$", label).replace("#", counter));
    if (kind == 5) {
      block(depth, "break " + label + ";");
    } else {
      expressions.variables.add(counter);
      block(depth, "break;", "continue;", "break " + label + ";", "continue " + label + ";");
      expressions.variables.remove(counter);
    }
    line(kind == 3 ? "} while (++" + counter + " < 4 && %Z);" : "}");
  }
}
