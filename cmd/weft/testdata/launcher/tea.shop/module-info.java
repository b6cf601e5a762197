module tea.shop {}
