// The code of a class as the JVM has loaded it, which only its tool interface shows.
#include <jvmti.h>

#include <memory>

#include "base/error.h"
#include "glue.h"

namespace kiln::java {
namespace {

// Null if this JVM has no such interface.
jvmtiEnv* open_tools(JNIEnv* java) {
  JavaVM* machine = nullptr;
  void* opened = nullptr;
  if (java->GetJavaVM(&machine) != JNI_OK || machine->GetEnv(&opened, JVMTI_VERSION_1_1) != JNI_OK)
    return nullptr;
  auto* tools = static_cast<jvmtiEnv*>(opened);
  jvmtiCapabilities wanted{};
  wanted.can_get_bytecodes = 1;
  wanted.can_get_constant_pool = 1;
  return tools->AddCapabilities(&wanted) == JVMTI_ERROR_NONE ? tools : nullptr;
}

void require_shown(jvmtiError status) {
  if (status != JVMTI_ERROR_NONE)
    fail(Error::runtime, "the JVM does not show it (JVMTI error {})", static_cast<int>(status));
}

// Frees the bytes.
void move_into(JNIEnv* java, jobjectArray parts, jsize position, jvmtiEnv* tools,
               unsigned char* bytes, jint size) {
  const auto release = [&](unsigned char* memory) { tools->Deallocate(memory); };
  const std::unique_ptr<unsigned char, decltype(release)> owner(bytes, release);
  jbyteArray part = made(java->NewByteArray(size));
  java->SetByteArrayRegion(part, 0, size, reinterpret_cast<jbyte*>(bytes));
  java->SetObjectArrayElement(parts, position, part);
  java->DeleteLocalRef(part);
}

}  // namespace
}  // namespace kiln::java

using namespace kiln::java;

extern "C" JNIEXPORT jint JNICALL Java_com_aparapi_internal_translate_LoadedClass_read(
    JNIEnv* java, jclass /*caller*/, jclass type, jobjectArray methods, jobjectArray parts) {
  return guarded(java, [&]() -> jint {
    static jvmtiEnv* const tools = open_tools(java);
    if (tools == nullptr) return 0;
    const jsize count = java->GetArrayLength(methods);
    jint size = 0;
    unsigned char* bytes = nullptr;
    for (jsize at = 0; at < count; ++at) {
      jobject method = java->GetObjectArrayElement(methods, at);
      require_shown(tools->GetBytecodes(made(java->FromReflectedMethod(method)), &size, &bytes));
      move_into(java, parts, at, tools, bytes, size);
      java->DeleteLocalRef(method);
    }
    jint constants = 0;
    require_shown(tools->GetConstantPool(type, &constants, &size, &bytes));
    move_into(java, parts, count, tools, bytes, size);
    return constants;
  });
}
