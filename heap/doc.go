// Package heap lays out, allocates and collects Java objects.
//
// Threads allocate from private buffers in eden. There are four collectors, each a [plan] over the same parts: an
// [evacuation] of the young objects, a [marking], a [compaction], a concurrent [cycle] and one processor of
// [references]. docs/heap.md explains the design.
//
// Invariants, asserted around every collection under [Config.Verify]:
//   - An old object exists if its bit in the [objectMap] is set, and nothing reads the gaps. Between young
//     objects lie only zeros, fillers and the trailers of allocation buffers.
//   - A field of an old object that refers to a young one lies in a dirty card. One that refers to a region with
//     a complete remembered set lies in a dirty card, or in that set.
//   - When a cycle's marking ends, every reachable old object is marked.
//   - A settled thread has no allocation buffer and no young reference.
//   - Outside an evacuation no mark word is forwarded, and a collection changes only its age.
package heap
