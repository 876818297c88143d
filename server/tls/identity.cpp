#include "server/tls/identity.h"

#include "admission/base/bad_input.h"
#include "server/tls/context.h"

namespace allot {

void TlsIdentity::install(const TlsMaterial& material) {
  try {
    std::shared_ptr<const TlsContext> next = std::make_shared<TlsContext>(material, context().get());
    const std::lock_guard lock(mutex_);
    context_.swap(next);
  } catch (const CertificateError& error) {
    throw BadInput(error.what());
  }
}

std::chrono::sys_seconds TlsIdentity::expiry() const {
  const auto current = context();
  return current ? current->expiry() : std::chrono::sys_seconds();
}

std::shared_ptr<const TlsContext> TlsIdentity::context() const {
  const std::lock_guard lock(mutex_);
  return context_;
}

}  // namespace allot
