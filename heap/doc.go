// Package heap lays out, allocates and collects Java objects.
//
//	Memory
//	| null | old, up to MaxSize | eden | survivor | survivor | side tables |
//
// Threads allocate from private buffers in eden. A young collection copies what lives in eden and
// one survivor space to the other or to old space. A full collection slides everything that lives
// to the start of old space. Both stop the world.
//
// Invariants, asserted around every collection under [Config.Verify]:
//   - What old space and the survivors hold, plus all of eden, never exceeds MaxSize. Old space
//     reserves that much, so promotion cannot fail.
//   - Old space is a gapless run of objects. Between those of eden lie only zeros and the trailers
//     of allocation buffers.
//   - A field of an old object that refers to a young one lies in a dirty card.
//   - A settled thread has no allocation buffer and no young reference.
//   - Outside a young collection no mark word is forwarded, and a collection changes only its age.
package heap
