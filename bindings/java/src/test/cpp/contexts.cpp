// What another library that uses CUDA does to a thread, for ContextTest.
#include <dlfcn.h>
#include <jni.h>

namespace {

template <class... Arguments>
bool call(const char* name, Arguments... arguments) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

}  // namespace

extern "C" JNIEXPORT jboolean JNICALL Java_kiln_ContextTest_create(JNIEnv* /*java*/,
                                                                   jclass /*test*/) {
  void* context = nullptr;
  return call("cuCtxCreate_v2", &context, 0U, 0) ? JNI_TRUE : JNI_FALSE;
}

extern "C" JNIEXPORT jlong JNICALL Java_kiln_ContextTest_current(JNIEnv* /*java*/,
                                                                 jclass /*test*/) {
  jlong context = 0;
  return call("cuCtxGetCurrent", &context) ? context : -1;
}
