package syntax

// The statements about a session. A setting's name is in lower case, with its dots.
type (
	// Set is SET [SESSION|LOCAL] Name = Value. SET TIME ZONE sets timezone, and SET NAMES client_encoding.
	Set struct {
		Span
		Name Name
		// Value has a list's items with ", " between them.
		Value Name
		Local bool
	}

	// Reset is RESET Name, or SET Name TO DEFAULT. RESET ALL has no Name.
	Reset struct {
		Span
		Name Name
	}

	// ShowSetting is SHOW Name. SHOW ALL has no Name.
	ShowSetting struct {
		Span
		Name Name
	}

	// Begin is BEGIN or START TRANSACTION.
	Begin struct {
		Span
		TransactionModes
	}

	// SetTransaction is SET TRANSACTION, or for a Session, SET SESSION CHARACTERISTICS AS TRANSACTION.
	SetTransaction struct {
		Span
		TransactionModes
		Session bool
	}

	// Commit is COMMIT or END.
	Commit struct{ Span }

	// Rollback is ROLLBACK or ABORT.
	Rollback struct{ Span }

	// Deallocate is DEALLOCATE Name. DEALLOCATE ALL has no Name.
	Deallocate struct {
		Span
		Name Name
	}

	// DiscardAll is DISCARD ALL.
	DiscardAll struct{ Span }
)

// TransactionModes are what a transaction asks for.
type TransactionModes struct {
	// Isolation is a level in lower case, such as "read committed", or absent.
	Isolation Name
	// At most one of these is set.
	ReadOnly, ReadWrite bool
}

func (*Set) statement()            {}
func (*Reset) statement()          {}
func (*ShowSetting) statement()    {}
func (*Begin) statement()          {}
func (*SetTransaction) statement() {}
func (*Commit) statement()         {}
func (*Rollback) statement()       {}
func (*Deallocate) statement()     {}
func (*DiscardAll) statement()     {}
