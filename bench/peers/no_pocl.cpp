#include "bench/peers/peer.h"

namespace ascjit::suite {

std::unique_ptr<Peer> open_pocl() { throw Error("the suite was built without OpenCL's headers"); }

}  // namespace ascjit::suite
