from histomine.shared.tables.account import Account as Ledger

__all__ = ["Ledger"]
