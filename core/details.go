package core

// ClassDetails is what only the loader and reflection read of a class.
type ClassDetails struct {
	MajorVersion uint16
}

// FieldDetails is what only the loader and reflection read of a field.
type FieldDetails struct{}

// MethodDetails is what only the loader, reflection and stack traces read of a method.
type MethodDetails struct{}
