#pragma once

#include <string>

#include "certs/rotation.h"
#include "server/kube/client.h"

namespace allot {

// The Secret in which replicas share their certificates. Calls throw ApiError.
class CertificateSecret {
 public:
  CertificateSecret(Client& client, std::string namespace_name, std::string name);

  // Empty if the Secret is absent or empty.
  Task<CertificateSet> read();
  // False if someone else has written it since `read`. Whatever else the Secret holds is kept.
  Task<bool> write(const CertificateSet& set);

  std::string description() const;

 private:
  std::string collection_path() const;

  Client& client_;
  std::string namespace_, name_;
  std::string stored_;  // As last read. Empty if it was absent.
};

}  // namespace allot
