package core

// Redefining a class changes none of its records. The new class file becomes an edition: a Class record that has
// a pool, attributes and members of its own, and no instances. Tables, caches and handles go on naming the
// original methods, each of which passes its calls on to a replacement. Only frames name a replacement, so a
// frame finishes in the code, and with the pool, in which it began.

// Revision is what a class has once an agent has changed it.
type Revision struct {
	// AtLoad says that a transformer changed the class as it was loaded.
	AtLoad bool
	// Newest is the latest edition, if there is one. Previous chains it to those before.
	Newest Ptr[Class]
	// Untransformed is the class file from which a retransformation starts, unless that is the latest one.
	Untransformed Array[byte]
	// Borrowed continues the class's pool, for reflection, with the entries that the annotations of editions
	// use. It has room for BorrowedRoom.
	Borrowed     Array[Constant]
	BorrowedRoom uint32
}

// Declared returns the class of which c is an edition, or c.
func (c *Class) Declared() *Class {
	if declared := c.Redefines.Get(); declared != nil {
		return declared
	}
	return c
}

// NewestEdition returns nil for a class that has never been redefined.
func (c *Class) NewestEdition() *Class {
	if r := c.Revision.Get(); r != nil {
		return r.Newest.Get()
	}
	return nil
}

// Latest returns c's newest edition, or c.
func (c *Class) Latest() *Class {
	if edition := c.NewestEdition(); edition != nil {
		return edition
	}
	return c
}

// Source returns the class or edition to whose pool the method's code and attributes refer.
func (m *Method) Source() *Class {
	if edition := m.Edition.Get(); edition != nil {
		return edition
	}
	return m.Class.Get()
}

// Current returns the method that a call of m runs.
func (m *Method) Current() *Method {
	if replacement := m.Replacement.Get(); replacement != nil {
		return replacement
	}
	return m
}

// IsObsolete reports whether a method that has code has been replaced.
func (m *Method) IsObsolete() bool { return m.Source() != m.Class.Get().Latest() }
