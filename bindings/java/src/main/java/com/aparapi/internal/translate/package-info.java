/**
 * Translates a kernel's bytecode into the instructions of kiln/instructions.h.
 *
 * <p>{@code Inliner} follows each method's control-flow graph and builds one graph in which every
 * value is assigned once. References vanish on the way, since {@code Heap} turns each into a {@code
 * Region} of the kernel's data and a number. {@code Simplifier} tidies the graph, {@code
 * Structurer} nests it into blocks and loops, and {@code Emitter} writes those out.
 */
package com.aparapi.internal.translate;
