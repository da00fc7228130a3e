package com.aparapi.internal.translate;

import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.objectweb.asm.Type;

/** Finds classes, fields and methods as the JVM does. */
public final class Members {
  private static final Pattern PLATFORM = Pattern.compile("(java|javax|jdk|sun)\\.");

  // By their signatures. Reflection would copy them all for each search.
  private static final ClassValue<Map<String, Method>> METHODS =
      index(Class::getDeclaredMethods, Members::signatureOf);
  private static final ClassValue<Map<String, Field>> FIELDS = index(Class::getDeclaredFields,
      field -> field.getName() + ";" + Type.getDescriptor(field.getType()));

  private Members() {}

  private static <T> ClassValue<Map<String, T>> index(
      Function<Class<?>, T[]> members, Function<T, String> signature) {
    return new ClassValue<Map<String, T>>() {
      @Override
      protected Map<String, T> computeValue(Class<?> type) {
        Map<String, T> found = new HashMap<>();
        for (T member : members.apply(type)) found.put(signature.apply(member), member);
        return found;
      }
    };
  }

  /** The method that `execute` names. */
  public static Method entry(Class<?> kernelClass, String name) {
    Method method = method(kernelClass, name + "()V");
    if (method == null || isStatic(method)) {
      throw new IllegalArgumentException("the entry point is \"" + name + "\", but "
          + kernelClass.getName() + " has no such void method without parameters");
    }
    return method;
  }

  static String signatureOf(Method method) {
    return method.getName() + Type.getMethodDescriptor(method);
  }

  static String describe(Member member) {
    return member.getDeclaringClass().getName() + "." + member.getName();
  }

  static boolean isStatic(Member member) { return Modifier.isStatic(member.getModifiers()); }

  static boolean isOfPlatform(Class<?> type) {
    return PLATFORM.matcher(type.getName()).lookingAt();
  }

  /** The class that an instruction at that place names. */
  static Class<?> load(String internalName, Place place) {
    try {
      return Class.forName(internalName.replace('/', '.'), false, place.owner().getClassLoader());
    } catch (ClassNotFoundException missing) {
      throw new Refusal("the use of the missing class " + missing.getMessage());
    }
  }

  static Field field(Class<?> owner, String name, String descriptor, boolean isStatic) {
    Field field = findField(owner, name + ";" + descriptor);
    if (field == null || isStatic(field) != isStatic)
      throw new Refusal("the missing field " + owner.getName() + "." + name);
    try {
      field.setAccessible(true);
    } catch (RuntimeException closed) {
      throw new Refusal("the field " + describe(field) + ", whose package is not open,");
    }
    return field;
  }

  private static Field findField(Class<?> owner, String signature) {
    if (owner == null) return null;
    Field field = FIELDS.get(owner).get(signature);
    for (Class<?> parent : owner.getInterfaces()) {
      if (field == null) field = findField(parent, signature);
    }
    return field != null ? field : findField(owner.getSuperclass(), signature);
  }

  /** The method that a call names, before any override. Null if there is none. */
  static Method method(Class<?> owner, String signature) {
    for (Class<?> type = owner; type != null; type = type.getSuperclass()) {
      Method method = METHODS.get(type).get(signature);
      if (method != null) return method;
    }
    return publicMethod(owner, signature);
  }

  static boolean isVirtual(Method method) {
    return (method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL)) == 0;
  }

  /** What a call of a virtual method runs on an object of this class. */
  static Method override(Class<?> receiver, Method named) {
    if (!named.getDeclaringClass().isAssignableFrom(receiver))
      throw new Refusal("a call to " + describe(named) + " on a " + receiver.getName());
    Method inherited = receiver.getSuperclass() != null
            && named.getDeclaringClass().isAssignableFrom(receiver.getSuperclass())
        ? override(receiver.getSuperclass(), named)
        : named;
    if (inherited.getDeclaringClass().isInterface()) {
      Method chosen = publicMethod(receiver, signatureOf(named));
      return chosen != null ? chosen : inherited;
    }
    Method own = METHODS.get(receiver).get(signatureOf(named));
    if (own == null || isStatic(own) || Modifier.isPrivate(own.getModifiers())) return inherited;
    boolean isVisible = (inherited.getModifiers() & (Modifier.PUBLIC | Modifier.PROTECTED)) != 0
        || inherited.getDeclaringClass().getPackage() == receiver.getPackage();
    return isVisible ? own : inherited;
  }

  /** It may be an interface's. */
  private static Method publicMethod(Class<?> owner, String signature) {
    Method found = null;
    for (Method method : owner.getMethods()) {
      if (signature.startsWith(method.getName()) && signatureOf(method).equals(signature)
          && (found == null || Modifier.isAbstract(found.getModifiers()))) {
        found = method;
      }
    }
    return found;
  }
}
