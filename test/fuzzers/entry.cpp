#include "admission/base/bad_input.h"
#include "require.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    allot::fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const allot::BadInput& refusal) {
    allot::require(*refusal.what() != '\0', "a refusal names its cause");
  }
  return 0;
}
