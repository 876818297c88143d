#include "server/tls/identity.h"

#include <catch2/catch.hpp>

#include "admission/base/bad_input.h"
#include "certs/certificate.h"
#include "server/tls/context.h"

namespace allot {

TEST_CASE("a certificate replaces the one in use only if it is usable, and connections keep theirs") {
  using namespace std::chrono_literals;
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const KeyPair first = make_self_signed({"allot"}, now, 1h);
  const KeyPair second = make_self_signed({"allot"}, now, 2h);
  TlsIdentity identity;
  CHECK_FALSE(identity.ready());

  identity.install({first.certificate, first.key});
  const auto of_open_connection = identity.context();
  for (const TlsMaterial& unusable : {TlsMaterial{second.certificate, first.key}, TlsMaterial{"junk", second.key},
                                      TlsMaterial{second.certificate, second.key, "", "junk"}}) {
    CHECK_THROWS_AS(identity.install(unusable), BadInput);
    CHECK(identity.context() == of_open_connection);
  }

  identity.install({second.certificate, second.key});
  CHECK(identity.expiry() == now + 2h);
  CHECK(of_open_connection->expiry() == now + 1h);
}

}  // namespace allot
