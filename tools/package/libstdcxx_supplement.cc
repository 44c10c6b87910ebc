// What our libraries call in the toolchain's libstdc++, and GCC 11's does not have.

#include <cxxabi.h>
#include <pthread.h>

#include <condition_variable>
#include <exception>
#include <iostream>
#include <locale>
#include <string>

extern "C" [[noreturn]] void __cxa_call_terminate(void* exception) noexcept {
  // So that the terminate handler can tell what was thrown.
  if (exception != nullptr) abi::__cxa_begin_catch(exception);
  std::terminate();
}

namespace std {

// Newer headers name this in place of setting up std::cout in each file, as older libraries expect.
void ios_base_library_init() {}
static const ios_base::Init standard_streams;

void condition_variable::wait(unique_lock<mutex>& lock) {
  pthread_cond_wait(native_handle(), lock.mutex()->native_handle());
}

template void string::_M_replace_cold(char*, size_t, const char*, size_t, size_t);
template const __timepunct<char>* __try_use_facet<__timepunct<char>>(const locale&) noexcept;

}  // namespace std
